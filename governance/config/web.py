from governance.config.base import Section


class WebSpec(Section):
    pass
