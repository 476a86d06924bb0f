from django.urls import reverse

from holdings.annotating import customise
from holdings.models import Holding, Provider


def test_the_edit_forms_of_a_synced_package_say_that_nothing_is_sent(loaded, client_for, librarian):
    client, holding = client_for(librarian), Holding.objects.first()
    urls = (
        reverse("holdings:edit_holding", args=[holding.pk]),
        reverse("holdings:edit_package", args=[holding.package_id]),
    )
    assert ["Nothing is sent to EBSCO" in client.get(url).text for url in urls] == [True, True]
    Provider.objects.update(source=None)
    assert ["Nothing is sent to EBSCO" in client.get(url).text for url in urls] == [False, False]


def test_a_title_that_differs_has_a_badge(loaded, client_for, staff):
    client, holding = client_for(staff), Holding.objects.first()
    customise(holding, hidden=False)
    assert "Differs from EBSCO" not in client.get(holding.get_absolute_url()).text
    customise(holding, hidden=True)
    assert "Yes here; No at EBSCO" in client.get(holding.get_absolute_url()).text
