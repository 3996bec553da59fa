from governance.config.base import Section


class Limit(Section):
    pass
