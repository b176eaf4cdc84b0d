"""The four ids that mean the same in every vocabulary."""

PAD = 0  # fills a short sentence out to the length of its batch
UNK = 1  # stands for any token that is not in the vocabulary
SOS = 2  # start of sentence
EOS = 3  # end of sentence
SPECIALS = ("<pad>", "<unk>", "<s>", "</s>")
