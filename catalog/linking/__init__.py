"""Authority control: links bib headings to authorities, and works out the corrections that a change calls for.

Links keep themselves current as the store writes. A job that has changed authorities then corrects their bibs so:

    linking.gather(job_id)
    page = linking.read_page(job_id, after, protections, has_profile=True)
    found = linking.correct_page(page)
    linking.note_results(page, found)  # Store them, and go on with after = page.last_id until that is None.
    linking.finish(job_id)

Other packages use only the names in `__init__.pyi`.
Django imports this file before any model can be, so each is loaded on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
