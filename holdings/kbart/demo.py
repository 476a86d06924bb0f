"""A made-up title list that has been through a spreadsheet, so that its load has something to report."""

from django.core.files.base import ContentFile

from accounts.models import User
from common.api import valid
from holdings.kbart.forms import LoadOptionsForm
from jobs.waiting import wait

TITLE_LIST = """\
publication_title,print_identifier,online_identifier,date_first_issue_online,date_last_issue_online,title_url,embargo_info
Estuary Notes,0999-0011,,1984,1996,https://fenland.example/estuary,
Estuary Notes,0999-0011,,Mar-05,,https://fenland.example/estuary,P1Y
Peat and Pollen,9990038,,36526,,https://fenland.example/peat,
The Drainage Review,0999-0046,,03/04/2001,,https://fenland.example/drainage,12 months
A Field Guide to Sluices,9.78199E+12,,,,https://fenland.example/sluices,
"""


def load(admin: User) -> None:
    form = valid(LoadOptionsForm({"provider": "Fenland Society", "package": "Fenland Publications"}))
    wait(form.start(ContentFile(TITLE_LIST.encode(), "FenlandSociety_Global_AllTitles.csv"), admin))
