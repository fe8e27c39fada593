#include "capture.h"
#include "driver.h"
#include "sharing.h"
