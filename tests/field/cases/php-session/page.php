<?php
session_save_path("/tmp");
session_id("alice");
session_start();
if (isset($_GET["export"]))
    usleep(700000);
session_write_close();
echo "done\n";
