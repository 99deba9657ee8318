"""Cut the data at past dates, forecast, and compare with what came."""
