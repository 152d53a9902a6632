#!/bin/bash
# The ./installer of the image. KUD's image had this default, which its installer.sh did not.
export KATA_WEBHOOK_RUNTIMECLASS=${KATA_WEBHOOK_RUNTIMECLASS:-kata-clh}
exec -a installer kud "$@"
