"""Cargo damaged or lost between a shipper, a carrier and a warehouse."""
