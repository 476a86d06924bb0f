r"""The rules that change records: on the way in, in a batch edit and on the way out.

>>> rules = (Rule(action="replace", field="856$u", find="http:", text="https:", when="LDR/06 = a"),)
>>> compiled(rules)(Record(BIB_LEADER, [("856", "40\x1fuhttp://example.org")])).fields
[('856', '40\x1fuhttps://example.org')]

`forms.RulesField` puts their editor in any form.
"""

from catalog.edits.rules.applying import compiled
from catalog.edits.rules.spec import MAX_RULES, Rule, Rules, numbered, refuse_doubtful, rules_from

__all__ = ["MAX_RULES", "Rule", "Rules", "compiled", "numbered", "refuse_doubtful", "rules_from"]
