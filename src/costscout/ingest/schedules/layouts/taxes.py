"""Tables whose amounts include tax although their rates do not."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import product

from costscout.costing.measures.money import round_money
from costscout.ingest.schedules.items import Item, Reading, checked, total_of

# A column of tax holds a percentage, a share or a sum.
_WITHOUT_TAX: tuple[Callable[[Decimal, Decimal], Decimal], ...] = (
    lambda gross, tax: gross / (1 + tax / 100),
    lambda gross, tax: gross / (1 + tax),
    lambda gross, tax: gross - tax.copy_sign(gross),
)


def take_out_tax(reading: Reading, columns: Sequence[dict[Item, Decimal]]) -> None:
    """Makes the amounts net where a column of tax leads from quantity × rate to them.

    The file's sums are gross too, so this comes after they are checked.
    """
    for taxes, without in product(columns, _WITHOUT_TAX):
        nets = {i: without(i.amount, abs(taxes[i])) for i in reading.items if i.amount and taxes.get(i)}
        measured = [i for i in nets if i.quantity and i.rate]
        proven = {i for i in measured if i.multiplies_to(nets[i]) and not i.multiplies_to(i.amount)}
        if len(proven) * 2 <= len(measured):
            continue
        gross = total_of(reading.items)
        share = sum(nets.values()) / (total_of(nets) or Decimal(1))
        for item in reading.items:
            if item.amount and (item in proven or not (item in nets and item.multiplies_to(item.amount))):
                # A discount that names no tax is taken off the gross amounts.
                net = nets.get(item, item.amount * share if item.amount < 0 else item.amount)
                item.amount = round_money(checked(net, item.place), reading.currency)
        if reading.stated_total is not None:
            reading.stated_total -= gross - total_of(reading.items)
        reading.tax_basis = "excluding tax"
        reading.closing_notes.append("The file's amounts include tax. It is taken out of the lines and the total.")
        return
