#!/bin/bash
# Reports which of the listed objects exist. Changes nothing.
source ../../../ssh/common.sh
source ./probe-objects.sh

STEP="looking up the listed objects"
probe_objects
