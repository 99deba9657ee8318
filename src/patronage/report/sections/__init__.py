"""What each kind of result says and draws. Figures are looked up here, never modelled."""
