"""Pages and the API validate with these same forms."""

from holdings.forms.annotations import (
    AccessStatusForm,
    AgreementForm,
    CustomLabelsForm,
    LinkAgreementForm,
    NoteForm,
    ProxyPatternForm,
    TagForm,
    TaggingForm,
)
from holdings.forms.customising import HoldingForm, PackageForm

__all__ = [
    "AccessStatusForm",
    "AgreementForm",
    "CustomLabelsForm",
    "HoldingForm",
    "LinkAgreementForm",
    "NoteForm",
    "PackageForm",
    "ProxyPatternForm",
    "TagForm",
    "TaggingForm",
]
