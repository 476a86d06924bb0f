from accounts.models import User
from catalog.edits.patterns import FieldPattern
from catalog.edits.rules import Rule
from imports.profiles import library, stock
from imports.profiles.models import Kind
from imports.profiles.specs import ActionSpec, Pairing


def load(admin: User) -> None:
    action = ActionSpec(
        name="Vendor e-books",
        description="Keeps our notes and sends links through the proxy.",
        skip_older=True,
        protections=(FieldPattern(tag="590"), FieldPattern(tag="XXX", code="5", value="XxDemo")),
        rules=(
            Rule(action="remove", field="938"),
            Rule(action="prefix", field="856$u", text="https://proxy.example.edu/login?url="),
            Rule(action="add", field="506 1#", text="$aFor members of the university only."),
        ),
    )
    library.save(Kind.ACTION, action, admin)
    job = Pairing(
        name="e-books", description="For monthly vendor files.", match=stock.IDENTIFIERS.name, action=action.name
    )
    library.save(Kind.JOB, job, admin)
