const LANE_ROWS = 2u;
