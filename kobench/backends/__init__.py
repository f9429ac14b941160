"""Chat, speech recognition and speech synthesis models."""
