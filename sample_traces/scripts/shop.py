"""The tools of the sample workflows."""

_PRICES = {"lamp": 24, "chair": 65, "desk": 180, "rug": 90}


def price(product: str) -> float:
    """What one of a product costs."""
    if product.lower() not in _PRICES:
        raise LookupError(f"the products are {', '.join(_PRICES)}")
    return _PRICES[product.lower()]


def multiply(amount: float, factor: float) -> float:
    """Multiply an amount by a factor."""
    return amount * factor


def add(amount: float, extra: float) -> float:
    """Add a charge to an amount."""
    return amount + extra


def discount(amount: float, percent: float) -> float:
    """Take a percentage off an amount."""
    return round(amount * (1 - percent / 100), 2)
