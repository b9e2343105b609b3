// For moduli up to 2^31.
const FOLDS_EVERY_QUAD = true;
