from holdings.models.annotations import Agreement, AgreementLine, CustomLabel, Note, Tag
from holdings.models.history import HoldingChange, PackageLoad, StagedPackage
from holdings.models.holdings import Holding, HoldingDetails, LocalData, ResourceType
from holdings.models.packages import AccessStatusType, Package, Provider, Source

__all__ = [
    "AccessStatusType",
    "Agreement",
    "AgreementLine",
    "CustomLabel",
    "Holding",
    "HoldingChange",
    "HoldingDetails",
    "LocalData",
    "Note",
    "Package",
    "PackageLoad",
    "Provider",
    "ResourceType",
    "Source",
    "StagedPackage",
    "Tag",
]
