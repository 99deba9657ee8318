"""From values to decisions: whom to keep, what to pay for a customer, why the value moved.

`buyers` and `subscribers` each describe their customers as a `Base`. Everything else reads only
that, and so serves both kinds of business.
"""
