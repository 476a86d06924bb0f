"""A loopback stand-in for EBSCO HoldingsIQ, for tests, benchmarks, fault drills and the demo.

    with Simulator(holdings=500) as simulator:  # simulator.url, CUSTOMER_ID, API_KEY
        simulator.vendor.drift(20)
        simulator.switches.holdings_offset = "pages"
        simulator.faults.append(Fault("502", path="/holdings$", skip=2))

It imports nothing from the client, so that a misreading of the contract is not made on both sides.
"""

from holdings.holdingsiq.simulator.server import API_KEY, CUSTOMER_ID, Simulator
from holdings.holdingsiq.simulator.switches import Fault, Switches

__all__ = ["API_KEY", "CUSTOMER_ID", "Fault", "Simulator", "Switches"]
