"""From columns, texts, sequences or terms to what an encoder reads, and the encoder for each."""
