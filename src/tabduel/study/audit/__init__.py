"""Experiments that measure what the audit's suspicions would cost, by quick fits."""
