from playwright.sync_api import expect

from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID


def test_an_admin_connects_syncs_reviews_a_drop_and_fetches_a_package(site, admin, simulator):
    page = site.sign_in(admin)
    site.go("HoldingsIQ sync")
    page.get_by_role("link", name="Add a connection").click()
    for label, value in {"Name": "Main", "URL": simulator.url, "Customer ID": CUSTOMER_ID, "API key": API_KEY}.items():
        page.get_by_label(label, exact=True).fill(value)
    site.check_accessibility()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Test connection").click()
    expect(page.get_by_text("Main works. The account offers deltas.")).to_be_visible()
    page.get_by_role("button", name="Sync now").click()
    expect(page.get_by_text("Full transaction")).to_be_visible()

    with simulator.lock:
        simulator.vendor.move_url(30)
        for place in range(12):
            simulator.vendor.unselect(place)
    page.get_by_role("button", name="Sync now").click()
    page.get_by_role("link", name="Review this sync").click()
    site.check_accessibility()
    page.get_by_role("button", name="Approve, and withdraw 11").click()
    expect(page.get_by_role("heading", name="Changes by package")).to_be_visible()
    page.get_by_role("link", name="Main", exact=True).click()
    site.check_accessibility()
    page.get_by_role("link", name="Titles lost this week").click()
    expect(page.locator("tbody tr")).to_have_count(11)
    site.check_accessibility()

    site.go("Search EBSCO")
    page.get_by_label("Search for").fill("criminology")
    page.get_by_role("button", name="Search").click()
    site.check_accessibility()
    page.get_by_role("button", name="Fetch package").click()
    page.get_by_role("link", name="Aldermoor Criminology Essentials").click()
    expect(page.get_by_text("were last fetched from EBSCO")).to_be_visible()
