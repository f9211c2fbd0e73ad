package app

type browserState struct{}

func (a *App) browserArea() area { return area{} }
