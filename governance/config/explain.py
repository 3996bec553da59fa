from governance.config.base import Section


class ExplainSpec(Section):
    pass
