// For moduli up to 2^30.
const FOLDS_EVERY_QUAD = false;
