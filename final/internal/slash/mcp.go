package slash

import "errors"

func mcpServers(*call) error { return errors.ErrUnsupported }
