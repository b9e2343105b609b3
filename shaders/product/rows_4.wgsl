const LANE_ROWS = 4u;
