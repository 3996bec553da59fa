from governance.config.base import Section


class ServeSpec(Section):
    pass


Schedule = str
