"""Subscriptions: who is paying now, how long they will stay, and what that is worth."""
