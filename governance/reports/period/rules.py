"""Which section gives evidence for which rule."""

from governance.reports.section import Section, Table

_AS_OF = "November 2026"
_INTRO = (
    f"The rules as they stood in {_AS_OF}, partly from secondary sources. This report gives evidence for them. It "
    "does not show compliance, and which of them apply is for the institution to decide. None sets a limit for a "
    "measure such as PSI: they ask for limits set in advance, proof that the checks ran, and a recorded response."
)
_RESULTS = "Calendar of checks; Pooled outcomes; Pooled inputs; Trends"
_RULES = (
    (
        "US SR 26-2, sections V and VI",
        "Since April 2026, replacing SR 11-7",
        "Outcomes analysis and ongoing monitoring; a model inventory",
        f"{_RESULTS}; Inventory entry",
    ),
    (
        "UK PRA SS1/23, principle 4.4",
        "Since May 2024",
        "Monitoring against thresholds, with independent review",
        "Calendar of checks; Trends; Settings and changes; Methods; Sign-offs",
    ),
    (
        "Canada OSFI E-23, principle 3.6",
        "From May 2027",
        "Monitoring and escalation; elsewhere in the guideline, a model inventory",
        "Calendar of checks; Incidents and responses; Inventory entry",
    ),
    (
        "EU AI Act, articles 12, 15, 26 and 72",
        "For Annex III high-risk systems, from December 2027",
        "Logs; accuracy that lasts; monitoring by deployers and by providers",
        f"Record; {_RESULTS}; Incidents and responses",
    ),
    (
        "EU AI Act, article 86",
        "For decisions based on Annex III high-risk systems",
        "An explanation of a decision, on request",
        "Personal data, which counts the explanations. Each is a record of its own",
    ),
    (
        "GDPR, articles 15, 17 and 22",
        "Since May 2018",
        "The logic applied to the person; erasure",
        "Personal data",
    ),
    (
        "US Regulation B, 12 CFR 1002.9(b)(2) and 1002.12",
        "In force",
        "The specific principal reasons for an adverse action; records for 25 months (consumer credit)",
        "Personal data. The reasons themselves are in each decision's explanation",
    ),
)

SECTION = Section(
    "Rules",
    [_INTRO],
    tables=[Table(f"Evidence by rule, as of {_AS_OF}", ("Rule", "Applies", "Asks for", "See"), _RULES)],
)
