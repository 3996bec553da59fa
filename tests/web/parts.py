"""A monitored model with an open incident, three people, and their visits to its pages."""

import re
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime

import pandas as pd
import skops.io
from sklearn.linear_model import LogisticRegression
from werkzeug.security import generate_password_hash

from governance.config import load
from governance.web import users
from governance.web.app import create_app
from tests.pipeline.delivery.parts import midnight
from tests.project import Project

PASSWORD = "a long enough password"
_QUICK_HASH = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
PEOPLE = {"reader": ["view"], "validator": ["view", "act"], "officer": ["personal"]}
MARKUP = "<img src=x>"  # one of the data's categories
MODEL = 'threshold = 0.5\nadverse = "high"\ninventory = { owner = "Credit risk", risk_tier = 1 }'
EXPLAIN = """
[models.credit.explain]
model = "credit.skops"
sample = 30
background = 20
reasons = [
    { features = ["income"], text = "Your income did not meet our criteria" },
    { features = ["age"], text = "Your credit history is too short" },
]
"""


def save_model(folder):
    """Write the model that `events` scores with."""
    model = LogisticRegression().fit(pd.DataFrame({"income": [0, 1], "age": [0, 1]}), [0, 1])
    model.coef_[:], model.intercept_[:] = [1, -0.5], -1
    skops.io.dump(model, folder / "credit.skops")


@dataclass
class Bank:
    project: Project
    declined: int  # an event's id
    closing: ExitStack
    now: datetime = field(default_factory=lambda: midnight(17))

    def configure(self, rest):
        self.project.configure(MODEL, rest=EXPLAIN + rest)
        return self

    def hire(self):
        staff = {name: users.User(users.permissions(can), _QUICK_HASH) for name, can in PEOPLE.items()}
        users.save(self.project.folder / "users.json", staff)
        return self

    def app(self):
        app = create_app(load(self.project.config), self.closing.enter_context(self.project.store()), lambda: self.now)
        app.testing = True  # an exception reaches the test
        return app

    def visit(self, name=None):
        """Return a new browser at a new server, signed in if a name is given."""
        client = (self.hire() if name else self).app().test_client()
        if name:
            assert sign_in(client, name).status_code == 303
        return client


def submit(client, page, action=None, headers=None, **fields):
    """Post a form with the token that a page gave out."""
    token = re.search(r'name="csrf_token" value="(.*?)"', client.get(page, headers=headers).text)[1]
    return client.post(action or page, data=fields | {"csrf_token": token}, headers=headers)


def sign_in(client, name, password=PASSWORD):
    return submit(client, "/sign-in", name=name, password=password)
