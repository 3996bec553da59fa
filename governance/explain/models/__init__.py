"""One reader for each family of models. Each imports its library only when it has such a model to read."""

from governance.errors import GovernanceError, InputError
from governance.explain.models.base import RealModel
from governance.explain.records import Recipe


def read(recipe: Recipe) -> RealModel:
    try:
        return _read(recipe)
    except GovernanceError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"{recipe.name} needs the Python module {error.name!r}. Install it.") from error
    except Exception as error:
        raise InputError(
            f"{recipe.name} cannot be loaded ({type(error).__name__}). It may be damaged, or saved by another "
            "version of its library. Run with --verbose to see where."
        ) from error


def _read(recipe: Recipe) -> RealModel:
    if recipe.format in ("lightgbm", "xgboost"):
        from governance.explain.models.boosters import read_booster

        return read_booster(recipe)
    from governance.explain.models import objects

    return objects.read_function(recipe) if recipe.format == "function" else objects.read_estimator(recipe)
