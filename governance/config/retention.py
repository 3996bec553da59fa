from governance.config.base import Section


class RetentionSpec(Section):
    pass
