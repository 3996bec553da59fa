from governance.config.base import Section


class InventorySpec(Section):
    pass
