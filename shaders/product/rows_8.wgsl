const LANE_ROWS = 8u;
