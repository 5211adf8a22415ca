"""People, firms and their numbers. Surnames and firms are made-up compounds; any real match is chance."""

from functools import cache
from typing import NamedTuple

from stdnum import ean, luhn

from claimcourt.lines.fraud.options import Jurisdiction


class State(NamedTuple):
    gst_code: str
    cities: tuple[tuple[str, str], ...]
    """Each with the start of its number plates."""
    given: tuple[str, ...]
    surnames: tuple[str, ...]


def _state(gst_code: str, cities: dict[str, str], given: str, stems: str, endings: str) -> State:
    # Neighbours in the list differ in their stem, which is what a reader tells names apart by.
    surnames = tuple(stem + ending for ending in endings.split() for stem in stems.split())
    return State(gst_code, tuple(cities.items()), tuple(given.split()), surnames)


STEMS = 16
"""In each state's surnames."""

STATES: dict[Jurisdiction, State] = {
    "MH": _state(
        "27",
        {"Pune": "MH 12", "Thane": "MH 04", "Nashik": "MH 15", "Nagpur": "MH 31"},
        "Asha Sachin Madhuri Nilesh Vaishali Prakash Farida Ganesh Smita Imran Revati Tushar Leena Milind "
        "Anjali Rahul Sunita Amol Priya Santosh Meera Ajit Nanda Yusuf",
        "Nimbol Varsol Tembur Kesav Dhavan Pimpar Sonrel Ambrul Chandav Morvan Halsun Jamrav "
        "Bhorad Gondal Lonav Undar",
        "ekar wade gaonkar nekar",
    ),
    "DL": _state(
        "07",
        {"Dwarka": "DL 9C", "Saket": "DL 3C", "Janakpuri": "DL 4C", "Shahdara": "DL 5C"},
        "Neha Rajat Simran Vikas Pooja Harpreet Nasreen Deepak Kavita Arif Meenu Sanjay Tanya Gaurav "
        "Ritu Mohit Anita Karan Seema Rohan Zoya Manish Preeti Tarun",
        "Kharv Bansr Talv Mehrun Sodr Gulv Chadr Rastr Nangr Vohl Jaspr Dhilv Ahlv Pasr Lohr Wadhr",
        "awal otra aniya eja",
    ),
    "KA": _state(
        "29",
        {"Bengaluru": "KA 01", "Mysuru": "KA 09", "Hubballi": "KA 25", "Mangaluru": "KA 19"},
        "Lakshmi Manju Shwetha Girish Roopa Naveen Ayesha Basavaraj Deepa Joseph Chaitra Kiran Usha Vinay "
        "Rekha Suresh Divya Mahesh Geeta Anand Salma Ravi Padma Thomas",
        "Hosav Belur Kadav Marig Tumbal Sirav Doddan Nelav Arsin Yelam Gubbal Chikkar "
        "Javal Ramad Uppin Pattad",
        "ahalli ekere anur appa",
    ),
}

FIRMS = (
    *("Nilvarsha", "Navtarang", "Nakshvel", "Nirmalvan", "Kesarvan", "Kanakdhar", "Kirtimegh", "Kumudvel"),
    *("Tarujyoti", "Tejasvan", "Trilokmay", "Tulsivar", "Meghdhvani", "Manikvan", "Mihirlok", "Moksharit"),
    *("Suvarnil", "Sagardhvaj", "Shantimegh", "Somvarsha", "Dhruvalok", "Devkiran", "Dayavrit", "Dipakvan"),
    *("Amaltara", "Arunvel", "Akashnil", "Anandvrit", "Velamrit", "Vasudhan", "Vijaymegh", "Vrindalok"),
)
"""In fours with one initial, since a GSTIN holds the initial of its firm."""
BANKS = tuple(
    f"{name} Bank"
    for name in ("Sahyagiri", "Narmaval", "Deccanvar", "Yamunkot", "Kaverimal", "Malvanchal", "Tapinagar")
)
BROKERS = tuple(
    f"{name} {('Brokers', 'Risk Services', 'Broking')[place % 3]}"
    for place, name in enumerate(
        (
            *("Amber", "Cedar", "Coral", "Falcon", "Ivory", "Jade", "Maple", "Olive", "Pearl", "Raven"),
            *("Silver", "Tiger", "Willow", "Eagle", "Lotus", "Crystal", "Summit"),
        )
    )
)
"""A prime number of them, so that any stride visits each once. The first word tells them apart."""


@cache
def registration(registry: str, state: Jurisdiction, city: int, firm: int, kind: int) -> str:
    """A firm's GSTIN or ROHINI number, with a true check digit."""
    serial = 1000 + (((city * len(FIRMS) + firm) * 4 + kind) * 2713 + 517) % 9000
    code = STATES[state].gst_code
    if registry == "ROHINI":
        number = f"890999{code}{serial}"
        return f"{number}{ean.calc_check_digit(number)}"
    number = f"{code}ZZZF{FIRMS[firm][0]}{serial}{'KLMN'[kind]}1Z"
    return f"{number}{luhn.calc_check_digit(number, '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ')}"
