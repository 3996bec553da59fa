from governance.config.base import Section


class UncertaintySpec(Section):
    pass
