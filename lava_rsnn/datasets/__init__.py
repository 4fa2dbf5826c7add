"""Labelled spikes to train on: decoded once, cached, and split."""
