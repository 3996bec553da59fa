from governance.config.base import Section


class LabelsSpec(Section):
    pass
