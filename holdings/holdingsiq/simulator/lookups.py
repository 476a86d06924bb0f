"""The calls that search and describe vendors, packages and titles."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from holdings.holdingsiq.simulator import content
from holdings.holdingsiq.simulator.replies import Query, Refusal, Reply, json_reply, paging
from holdings.holdingsiq.simulator.switches import Switches
from holdings.holdingsiq.simulator.vendor import Vendor

Json = dict[str, Any]

VISIBLE = {"isHidden": False, "reason": ""}
PROXY = {"id": "EZProxy", "inherited": True}
EMBARGO_UNITS = {"D": "Days", "M": "Months", "Y": "Years"}


def _matches(query: Query, text: str, selected: bool) -> bool:
    wanted = query.get("selection", "all")
    if wanted != "all" and selected != (wanted == "selected"):
        return False
    return all(word in text.casefold() for word in query.get("search", "").casefold().split())


def _listing(query: Query, name: str, found: Sequence[int], show: Callable[[int], Json]) -> Reply:
    count, page = paging(query, 100)
    if "orderby" not in query:
        raise Refusal(400, 1005, "Parameter orderby is required.")
    shown = found[(page - 1) * count : page * count]
    return json_reply({"totalResults": len(found), name: [show(number) for number in shown]})


class Lookups:
    def __init__(self, vendor: Vendor, switches: Switches) -> None:
        self.vendor = vendor
        self.switches = switches

    def account(self, query: Query) -> Reply:
        return json_reply({"proxy": {"id": "EZProxy"}, "vendorId": "9", "labels": []})

    def provider(self, query: Query, vendor_id: str) -> Reply:
        number = int(vendor_id) - content.FIRST_VENDOR_ID
        if number not in range(len(content.VENDORS)):
            raise Refusal(404, 1001, "Vendor not found")
        token = {"factName": "[[site]]", "prompt": "Site ID", "helpText": "<b>Ask</b>", "value": "lib"}
        return json_reply(
            {
                "vendorId": int(vendor_id),
                "vendorName": content.VENDORS[number],
                "isCustomer": False,
                "proxy": PROXY,
                "vendorToken": None if number % 2 else token,
            }
        )

    def packages(self, query: Query) -> Reply:
        found = [
            number
            for number in self.vendor.packages
            if _matches(query, self.vendor.package(number).name, self._selected_count(number) > 0)
        ]
        found.sort(key=lambda number: self.vendor.package(number).name)
        return _listing(query, "packagesList", found, self._package)

    def package(self, query: Query, vendor_id: str, package_id: str) -> Reply:
        package = self._package(self._package_number(vendor_id, package_id))
        by_id = {"proxy": PROXY, "allowEbscoToAddTitles": True, "packageToken": None}
        return json_reply(package | by_id)

    def titles(self, query: Query) -> Reply:
        if not query.get("search"):
            raise Refusal(400, 1005, "Parameter search is required.")
        places_of = self.vendor.places_of
        found = [n for n in range(self.vendor.titles) if self._found(query, n, places_of(n))]
        return self._title_list(query, found, lambda n: self._title(places_of(n), "9999-12-31"))

    def package_titles(self, query: Query, vendor_id: str, package_id: str) -> Reply:
        places: Sequence[int] = self.vendor.places_in(self._package_number(vendor_id, package_id))
        if query.get("search") or query.get("selection", "all") != "all":
            places = [place for place in places if self._found(query, place, [place])]
        return self._title_list(query, places[: self.switches.title_window + 1], lambda place: self._title([place], ""))

    def resource(self, query: Query, vendor_id: str, package_id: str, title_id: str) -> Reply:
        package = self.vendor.places_in(self._package_number(vendor_id, package_id))
        number = int(title_id) - content.FIRST_TITLE_ID
        places = [place for place in self.vendor.places_of(number) if place in package]
        if number not in range(self.vendor.titles) or not places:
            error = {"Code": 1001, "Message": "Title not found", "SubCode": 0}
            return json_reply({"Errors": [error]}, 404)
        title, shown = self.vendor.title_at(number), self._title(places, "")
        shown["customerResourcesList"][0]["proxy"] = PROXY
        authors = [{"type": "Author", "contributor": title.author}] if title.author else None
        return json_reply(
            shown
            | {
                "description": f"Research in {title.subject.lower()}.",
                "edition": "2nd" if title.is_book else None,
                "isPeerReviewed": not title.is_book,
                "contributorsList": authors,
                "alternateTitleList": [{"alternateTitle": title.name[:12].strip(), "titleType": "Abbreviated"}],
            }
        )

    def _title_list(self, query: Query, found: Sequence[int], show: Callable[[int], Json]) -> Reply:
        count, page = paging(query, 100)
        if count * page > self.switches.title_window:
            raise Refusal(400, 1006, "Parameter offset is out of range.")
        return _listing(query, "titles", found, show)

    def _package_number(self, vendor_id: str, package_id: str) -> int:
        number = int(package_id) - content.FIRST_PACKAGE_ID
        known = number in self.vendor.packages
        if not known or self.vendor.package(number).vendor_id != int(vendor_id):
            raise Refusal(404, 1001, "Package not found")
        return number

    def _selected_count(self, package: int) -> int:
        return sum(map(self.vendor.is_selected, self.vendor.places_in(package)))

    def _found(self, query: Query, place: int, places: Iterable[int]) -> bool:
        title = self.vendor.title_at(place)
        texts = {
            "titlename": title.name,
            "publisher": title.publisher,
            "subject": title.subject,
            "isxn": f"{title.print_identifier} {title.online_identifier}",
        }
        if query.get("searchfield") not in texts:
            raise Refusal(400, 1005, "Parameter searchfield is required.")
        return _matches(query, texts[query["searchfield"]], any(map(self.vendor.is_selected, places)))

    def _names(self, package_number: int) -> Json:
        package = self.vendor.package(package_number)
        return {
            "packageId": package.id,
            "packageName": package.name,
            "packageType": "Variable",
            "vendorId": package.vendor_id,
            "vendorName": package.vendor_name,
            "isTokenNeeded": False,
            "visibilityData": VISIBLE,
        }

    def _package(self, number: int) -> Json:
        selected = self._selected_count(number)
        package: Json = self._names(number) | {
            "isCustom": False,
            "isSelected": selected > 0,
            "titleCount": len(self.vendor.places_in(number)),
            "selectedCount": selected,
            "contentType": "AggregatedFullText",
            "customCoverage": {"beginCoverage": "", "endCoverage": ""},
        }
        if self.switches.package_shape == "v2":
            was = package.pop("visibilityData")
            package["listId"], package["contentType"] = package.pop("packageId"), package["contentType"].lower()
            package["visibility"] = [
                {"category": category, "hidden": was["isHidden"], "reason": was["reason"]}
                for category in ("PF", "FTF", "MARC")
            ]
        return package

    def _title(self, places: Sequence[int], open_end: str) -> Json:
        title = self.vendor.title_at(places[0])
        identifiers = [(title.print_identifier, 1), (title.online_identifier, 2)]
        return {
            "titleId": title.id,
            "titleName": title.name,
            "publisherName": title.publisher,
            "pubType": "Book" if title.is_book else "Journal",
            "isTitleCustom": False,
            "identifiersList": [
                {"id": str(title.id), "source": "AtoZ", "type": 9, "subtype": 0},
                *(
                    {"id": text, "source": "ResourceIdentifier", "type": int(title.is_book), "subtype": kind}
                    for text, kind in identifiers
                    if text
                ),
            ],
            "subjectsList": [{"type": "TLI", "subject": title.subject}],
            "customerResourcesList": [self._entry(place, open_end) for place in places],
        }

    def _entry(self, place: int, open_end: str) -> Json:
        row = self.vendor.rows_at(place)[0]
        embargo = row["embargo_info"]
        return self._names(self.vendor.package_number(place)) | {
            "titleId": int(row["title_id"]),
            "isPackageCustom": False,
            "isSelected": self.vendor.is_selected(place),
            "managedCoverageList": [
                {"beginCoverage": f"{start}-01-01", "endCoverage": f"{end}-12-31" if end else open_end}
                for start, end in self.vendor.coverage_at(place)
            ],
            "customCoverageList": None if open_end else [],
            "coverageStatement": None,
            "managedEmbargoPeriod": {
                "embargoUnit": EMBARGO_UNITS.get(embargo[-1:]),
                "embargoValue": int(embargo[1:-1] or 0),
            },
            "customEmbargoPeriod": None,
            "url": row["title_url"],
            **{f"userDefinedField{number}": None for number in range(1, 6)},
        }
