"""Encoder probing: how well a frozen LLM transcribes a frozen encoder's output through a small connector."""
