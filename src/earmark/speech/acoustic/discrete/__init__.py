"""The classic acoustic model: a k-means codebook of cepstra, and a discrete HMM for each word."""
