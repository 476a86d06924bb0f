from holdings.models.annotations import Agreement, AgreementLine, CustomLabel, Note, Tag
from holdings.models.history import HoldingChange, PackageLoad, StagedPackage
from holdings.models.holdings import WHOLE_WORKS, Holding, HoldingDetails, LocalData, ResourceType
from holdings.models.packages import AccessStatusType, Package, Provider, ProxyPattern, Source

__all__ = [
    "WHOLE_WORKS",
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
    "ProxyPattern",
    "ResourceType",
    "Source",
    "StagedPackage",
    "Tag",
]
