"""From sentences to tensors: normalising, tokenising, vocabularies, the split and batches."""
