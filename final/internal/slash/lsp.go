package slash

import "errors"

func lspServers(*call) error { return errors.ErrUnsupported }
