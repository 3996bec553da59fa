from governance.config.base import Section


class ChannelSpec(Section):
    pass
