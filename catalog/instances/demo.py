"""An invented journal that changed its title twice."""

from accounts.models import User
from catalog.instances.editing import save_instance
from catalog.instances.schema import InstanceData

TITLES = [
    ("Transactions of the Harbour Pilots' Society", "1911-1968"),
    ("Harbour and estuary", "1969-2003"),
    ("Journal of coastal navigation", "2004-"),
]


def load(admin: User) -> None:
    earlier: list[dict[str, object]] = []
    for title, years in TITLES:
        instance = {
            "title": title,
            "mode_of_issuance": "serial",
            "resource_type": "text",
            "languages": ["eng"],
            "contributors": [{"name": "Harbour Pilots' Society", "type": "Corporate name"}],
            "publication": [{"place": "Leith", "publisher": "The Society", "date": years}],
            "subjects": ["Pilots and pilotage"],
        }
        record = save_instance(InstanceData.model_validate(instance | {"preceding_titles": earlier}))
        earlier = [{"uuid": record.uuid}]
