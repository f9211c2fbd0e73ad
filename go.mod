module session-bridge

go 1.26
