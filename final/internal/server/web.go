package server

func (s *Server) webRoutes() []route { return nil }
