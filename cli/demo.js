require("../lab/start-demo");
